! Predicts each row of standard input with an exported model:
!     kernsieve export model.h5 -o model.c
!     gfortran use_export.f90 model.c -o use_export
module surrogate
    use, intrinsic :: iso_c_binding, only: c_double, c_int
    implicit none

    integer(c_int), bind(c), protected :: model_input_count, model_output_count

    interface
        subroutine model_predict(inputs, outputs) bind(c)
            import :: c_double
            real(c_double), intent(in) :: inputs(*)
            real(c_double), intent(out) :: outputs(*)
        end subroutine model_predict
    end interface
end module surrogate

program use_export
    use surrogate
    implicit none
    real(c_double), allocatable :: inputs(:), outputs(:)
    integer :: status

    allocate (inputs(model_input_count), outputs(model_output_count))
    do
        read (*, *, iostat=status) inputs
        if (status /= 0) exit
        call model_predict(inputs, outputs)
        print '(*(es25.16e3))', outputs
    end do
end program use_export
